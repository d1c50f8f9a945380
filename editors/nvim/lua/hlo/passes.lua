-- Stepping through pass dumps, and comparing dumps in Neovim's diff view.
local server = require('hlo.server')

local M = {}

local function show_side(side)
  local buffer = vim.api.nvim_get_current_buf()
  vim.bo.buftype, vim.bo.bufhidden, vim.bo.swapfile, vim.bo.buflisted = 'nofile', 'wipe', false, false
  vim.api.nvim_buf_set_name(buffer, ('hlo-compare://%d/%s'):format(buffer, side.title))
  vim.api.nvim_buf_set_lines(buffer, 0, -1, false, server.lines(side.text))
  vim.bo.modifiable, vim.bo.filetype = false, 'hlo'
  vim.cmd.diffthis()
  vim.fn.cursor(side.line + 1, 1)
  vim.keymap.set('n', 'q', '<Cmd>tabclose<CR>', { buffer = buffer, desc = 'Close the comparison' })
end

--- Opens a tab page with the two aligned texts. `argument` is that of `hlo-lsp.compare`.
function M.show_comparison(argument, buffer)
  server.execute('compare', argument, buffer, function(comparison)
    if comparison.differs then
      vim.cmd.tabnew()
      show_side(comparison.before)
      vim.cmd('rightbelow vnew')
      show_side(comparison.after)
      vim.cmd('normal! zv')
    end
    server.say(comparison.differs and comparison.summary[1] or table.concat(comparison.summary, '\n'))
  end)
end

--- Compares with `file`, or else with the previous pass.
function M.compare(client, buffer, file)
  local argument = server.place(client)
  argument.before = file and vim.uri_from_fname(vim.fs.abspath(vim.fs.normalize(file)))
  M.show_comparison(argument, buffer)
end

local function open(uri, position, client)
  position = position or { line = 0, character = 0 }
  vim.lsp.util.show_document({ uri = uri, range = { start = position, ['end'] = position } }, client.offset_encoding)
end

local function step(direction, client, buffer)
  server.execute('stepPass', vim.tbl_extend('error', server.place(client), { direction = direction }), buffer, function(found)
    open(found.uri, found.position, client)
    server.say(found.message)
  end)
end

function M.next(client, buffer)
  step('next', client, buffer)
end

function M.previous(client, buffer)
  step('previous', client, buffer)
end

local function pick(items, prompt, on_choice)
  local function label(item)
    return item.description == '' and item.label or ('%s: %s'):format(item.label, item.description)
  end
  vim.ui.select(items, { prompt = prompt, format_item = label }, function(item)
    if item then
      on_choice(item)
    end
  end)
end

--- JSON's null arrives as either nil or vim.NIL.
local function given(value)
  return value ~= nil and value ~= vim.NIL
end

function M.passes(client, buffer)
  server.execute('passes', { uri = vim.uri_from_bufnr(buffer) }, buffer, function(found)
    local steps = vim.tbl_filter(function(each)
      return each.changed or not given(each.before)
    end, found.steps)
    pick(steps, 'Passes that changed the program', function(chosen)
      open(chosen.uri, nil, client)
    end)
  end)
end

function M.history(client, buffer)
  server.execute('instructionHistory', server.place(client), buffer, function(history)
    pick(history.events, history.title, function(event)
      if given(event.comparison) then
        M.show_comparison(event.comparison, buffer)
      else
        open(event.location.uri, event.location.range.start, client)
      end
    end)
  end)
end

return M
