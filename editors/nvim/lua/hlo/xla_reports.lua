-- CTRL-] in XLA's buffer assignment and live ranges, which are plain text and have no server attached.
local server = require('hlo.server')

local M = {}

--- A 'tagfunc' that leads to the instruction which the cursor's line is about.
function M.tag(pattern, flags)
  if not flags:find('c') then
    return vim.NIL
  end
  local argument = { uri = vim.uri_from_bufnr(0), text = vim.api.nvim_get_current_line(), column = vim.fn.col('.') - 1 }
  local answer, reason = server.ask('reportedInstruction', argument)
  local location = answer and answer.location
  if type(location) ~= 'table' then
    server.say(reason or 'this line names no instruction of the module.', vim.log.levels.WARN)
    return {}
  end
  local start = location.range.start
  local place = ([[/\%%%dl\%%%dc/]]):format(start.line + 1, start.character + 1)
  return { { name = pattern, filename = vim.uri_to_fname(location.uri), cmd = place } }
end

return M
