-- Running a module. The server keeps the values, and gives them as inlay hints and in hovers.
local server = require('hlo.server')

local M = {}

--- Neovim can keep drawing the old hints of a text that has not changed, unless they are switched off first.
local function redraw_hints(buffer, are_wanted)
  vim.lsp.inlay_hint.enable(false, { bufnr = buffer })
  vim.lsp.inlay_hint.enable(are_wanted, { bufnr = buffer })
end

--- `wanted` is the argument of the server's command.
function M.start(wanted, buffer)
  server.say('running. :Hlo clear stops it.')
  server.execute('run', wanted, buffer, function(answer, client)
    if not answer or not vim.api.nvim_buf_is_loaded(buffer) then
      return
    end
    -- Hints that were off, as in a source file, are on only until the values are cleared.
    if not vim.lsp.inlay_hint.is_enabled({ bufnr = buffer }) then
      vim.b[buffer].hlo_hints_were_off = true
    end
    redraw_hints(buffer, true)
    if type(answer.location) == 'table' then
      vim.lsp.util.show_document(answer.location, client.offset_encoding, { focus = true })
    end
    server.say(answer.message)
  end)
end

local function start_at(typed, wanted, buffer)
  if not typed:match('^[%d, ]*$') then
    return server.say('an iteration is a whole number from 0, as in :Hlo run 3.', vim.log.levels.WARN)
  end
  local iterations = vim.iter(typed:gmatch('%d+')):map(tonumber):totable()
  M.start(vim.tbl_extend('force', wanted, { iterations = iterations }), buffer)
end

function M.run(client, buffer, ...)
  start_at(table.concat({ ... }, ' '), server.place(client), buffer)
end

function M.pick_iteration(wanted, buffer)
  vim.ui.input({ prompt = 'Iteration, from 0 (outermost loop first): ' }, function(typed)
    if typed then
      start_at(typed, wanted, buffer)
    end
  end)
end

function M.find_nan(client, buffer)
  M.start(vim.tbl_extend('error', server.place(client), { findNan = true }), buffer)
end

function M.clear(_, buffer)
  server.execute('clearValues', { uri = vim.uri_from_bufnr(buffer) }, buffer, function()
    if vim.api.nvim_buf_is_loaded(buffer) and vim.lsp.inlay_hint.is_enabled({ bufnr = buffer }) then
      redraw_hints(buffer, not vim.b[buffer].hlo_hints_were_off)
      vim.b[buffer].hlo_hints_were_off = nil
    end
  end)
end

return M
