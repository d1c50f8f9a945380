-- What a user does in Neovim, for the tests beside it. Runs the Lua in $HLO_TEST and writes its result to $HLO_RESULT.

local said = {}
vim.notify = function(message)
  table.insert(said, message)
end

-- Neovim's own menu would wait for a key for ever.
vim.ui.select = function(items)
  table.insert(said, 'An unexpected menu: ' .. vim.inspect(items, { depth = 1 }))
end

local user = setmetatable({}, { __index = _G })

function user.wait(what, get)
  local value
  local arrived = vim.wait(tonumber(vim.env.HLO_PATIENCE) * 1000, function()
    value = get()
    return value and true or false
  end, 20)
  return arrived and value or error(('Never saw %s. Messages: %s'):format(what, vim.inspect(said)))
end

function user.keys(keys)
  vim.api.nvim_feedkeys(vim.keycode(keys), 'mtx', false)
end

function user.at(text)
  vim.fn.cursor(1, 1)
  assert(vim.fn.search('\\V' .. text, 'c') > 0, text .. ' is not in the buffer')
end

function user.lines(buffer)
  return vim.api.nvim_buf_get_lines(buffer or 0, 0, -1, false)
end

function user.text()
  return table.concat(user.lines(), '\n')
end

function user.codes()
  return vim.tbl_map(function(diagnostic)
    return diagnostic.code
  end, vim.diagnostic.get(0))
end

function user.diagnostic(code)
  return user.wait(code, function()
    return vim.iter(vim.diagnostic.get(0)):find(function(diagnostic)
      return diagnostic.code == code
    end)
  end)
end

function user.client()
  return user.wait('a server', function()
    return vim.lsp.get_clients({ bufnr = 0 })[1]
  end)
end

function user.message(part)
  return user.wait(part, function()
    return vim.iter(said):find(function(message)
      return message:find(part, 1, true)
    end)
  end)
end

--- Types `keys`, and waits until `get` gives something new.
function user.change(keys, get)
  local before = get()
  user.keys(keys)
  return user.wait('a change after ' .. keys, function()
    local now = get()
    return not vim.deep_equal(now, before) and now
  end)
end

--- Types `keys`, and gives the message that is left in sight once the server has answered.
function user.last_message(keys)
  user.change(keys, function()
    return #said
  end)
  user.wait('the answer', function()
    return not next(user.client().requests)
  end)
  vim.wait(100)
  return said[#said]
end

--- Types `keys`, and gives the line that the cursor jumps to.
function user.jump(keys)
  return vim.trim(user.change(keys, vim.api.nvim_get_current_line))
end

--- Types `keys`, and gives the quickfix list that they make.
function user.quickfix(keys)
  return user.change(keys, function()
    local list = vim.fn.getqflist({ id = 0, title = true, items = true })
    list.items = vim.tbl_map(function(item)
      return { text = item.text, line = vim.trim(user.lines(item.bufnr)[item.lnum]) }
    end, list.items)
    return list
  end)
end

function user.hover()
  local window = user.change('K', function()
    return vim.b.lsp_floating_preview
  end)
  return table.concat(user.lines(vim.api.nvim_win_get_buf(window)), '\n')
end

--- In the next menu, picks the first item whose label has `part`.
function user.choose(part)
  vim.ui.select = function(items, options, on_choice)
    on_choice(vim.iter(items):find(function(item)
      return options.format_item(item):find(part, 1, true)
    end))
  end
end

function user.file()
  return vim.fn.expand('%:t')
end

function user.screen()
  vim.cmd('redraw!')
  local rows = {}
  for row = 1, vim.o.lines do
    local cells = {}
    for column = 1, vim.o.columns do
      cells[column] = vim.fn.screenstring(row, column)
    end
    rows[row] = table.concat(cells)
  end
  return table.concat(rows, '\n')
end

--- The colour in which `text` is drawn.
function user.colour(text)
  user.at(text)
  vim.api.nvim__inspect_cell(1, 0, 0) -- The first call resets the screen's highlights.
  vim.cmd('redraw!')
  local cell = vim.fn.screenpos(0, vim.fn.line('.'), vim.fn.col('.'))
  return vim.api.nvim__inspect_cell(1, cell.row - 1, cell.col - 1)[2].foreground
end

--- Types `keys`, and gives the texts of the diff view that they open.
function user.comparison(keys)
  user.change(keys, vim.api.nvim_get_current_tabpage)
  return vim.tbl_map(function(window)
    assert(vim.wo[window].diff)
    return table.concat(user.lines(vim.api.nvim_win_get_buf(window)), '\n')
  end, vim.api.nvim_tabpage_list_wins(0))
end

--- Attaches a stand-in for clangd, which only declares `capabilities`.
function user.other_server(capabilities)
  local function nothing() end
  local function request(method, _, reply)
    reply(nil, method == 'initialize' and { capabilities = capabilities } or nil)
    return true, 1
  end
  vim.lsp.start({
    name = 'other',
    cmd = function()
      return { request = request, notify = nothing, is_closing = nothing, terminate = nothing }
    end,
  })
  user.wait('the other server', function()
    return vim.lsp.get_clients({ name = 'other', bufnr = 0 })[1]
  end)
end

--- Stays in Insert mode. The arguments are, in turn, keys to type and an item to await in the menu.
--- Gives the cursor's line once the last item is offered.
function user.insert(...)
  local steps, step, timer, line = { ... }, 2, vim.uv.new_timer(), nil
  local deadline = vim.uv.now() + tonumber(vim.env.HLO_PATIENCE) * 1000
  local function look()
    local offered = vim.iter(vim.fn.complete_info({ 'items' }).items):any(function(item)
      return vim.startswith(item.abbr, steps[step])
    end)
    if offered and step < #steps then
      vim.api.nvim_input(steps[step + 1])
      step = step + 2
    elseif offered or vim.uv.now() > deadline then
      line = offered and vim.api.nvim_get_current_line()
      timer:stop()
      vim.api.nvim_input('<Esc>')
    end
  end
  timer:start(50, 50, vim.schedule_wrap(look))
  vim.api.nvim_feedkeys(vim.keycode(steps[1]), 'mtx!', false)
  return line or error('Never saw ' .. steps[step] .. ' in the menu')
end

local passed, result = xpcall(function()
  return setfenv(assert(loadstring(vim.env.HLO_TEST)), user)()
end, debug.traceback)
vim.fn.writefile({ vim.json.encode({ passed = passed, result = result, error = vim.v.errmsg }) }, vim.env.HLO_RESULT)
vim.cmd('qall!')
