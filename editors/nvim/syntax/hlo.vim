" XLA's HLO text. Of two items that start at the same place, the later one wins.
if exists('b:current_syntax')
  finish
endif

syntax iskeyword @,48-57,_,.,-

syntax match hloName /%\=\<\h\k*/
syntax match hloNumber /\<-\=\d\+\%(\.\d*\)\=\%([eE][-+]\=\d\+\)\=/
syntax match hloOpcode /\<\l[a-z0-9-]*\ze(/
syntax match hloOpcode /\%([]})] \)\@2<=\l[a-z0-9-]*$/
syntax match hloType /\<\%(pred\|token\|opaque\|[suc]\d\+\|b\=f\d[a-z0-9]*\)\ze\[/
syntax match hloAttribute /\<\h\k*=/ nextgroup=hloChoice
syntax match hloChoice /\h\k*/ contained
syntax match hloAttribute /\<\%(to_apply\|calls\|body\|condition\|select\|scatter\|\%(true\|false\)_computation\)=/ nextgroup=hloComputation
syntax match hloComputation /%\=\h\k*/ contained
syntax match hloComputation /^%\=\h\k*\ze\s*[({]/

syntax keyword hloKeyword HloModule ENTRY nextgroup=hloComputation skipwhite
syntax keyword hloKeyword ROOT FileNames FunctionNames FileLocations StackFrames
syntax keyword hloConstant true false inf -inf nan -nan

syntax region hloString start=/"/ skip=/\\./ end=/"\|$/
syntax match hloComment +//.*+ contains=@Spell
syntax region hloComment start=+/\*+ end=+\*/+
syntax sync minlines=20 maxlines=20

highlight default link hloAttribute Label
highlight default link hloChoice Constant
highlight default link hloComment Comment
highlight default link hloComputation Function
highlight default link hloConstant Boolean
highlight default link hloKeyword Keyword
highlight default link hloNumber Number
highlight default link hloOpcode Statement
highlight default link hloString String
highlight default link hloType Type

let b:current_syntax = 'hlo'
