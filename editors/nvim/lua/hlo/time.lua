-- Attaching a profile, and the hints that it gives to Python files.
-- Those are virtual text, since the switch for inlay hints also governs the file's own server.
local server = require('hlo.server')

local M = {}

local namespace = vim.api.nvim_create_namespace('hlo.time')

vim.api.nvim_set_hl(0, 'HloHotLine', { link = 'DiagnosticWarn', default = true })

local function draw(buffer, hints)
  vim.api.nvim_buf_clear_namespace(buffer, namespace, 0, -1)
  for _, hint in ipairs(hints) do
    local colour = vim.startswith(hint.label, '█') and 'HloHotLine' or 'LspInlayHint'
    vim.api.nvim_buf_set_extmark(buffer, namespace, hint.line, 0, { virt_text = { { hint.label, colour } }, invalidate = true })
  end
end

--- Asks a server that is already running, so a Python file alone starts none.
function M.annotate(buffer)
  local client = vim.lsp.get_clients({ name = server.NAME })[1]
  if not client or vim.g.hlo_inlay_hints == false or vim.bo[buffer].filetype ~= 'python' or vim.bo[buffer].buftype ~= '' then
    return
  end
  local tick = vim.b[buffer].changedtick
  local argument = { uri = vim.uri_from_bufnr(buffer), text = require('hlo.host').text(buffer) }
  client:request('workspace/executeCommand', { command = 'hlo-lsp.pythonHints', arguments = { argument } }, function(_, answer)
    if answer and vim.api.nvim_buf_is_loaded(buffer) and vim.b[buffer].changedtick == tick then
      draw(buffer, answer.hints)
    end
  end, buffer)
end

function M.annotate_visible()
  for _, window in ipairs(vim.api.nvim_tabpage_list_wins(0)) do
    M.annotate(vim.api.nvim_win_get_buf(window))
  end
end

--- Works in a Python file too, where the server may have yet to start.
function M.attach(path)
  if not path then
    return server.say('give a profile or a log folder, as in :Hlo profile /tmp/logs.', vim.log.levels.WARN)
  end
  local profile = vim.uri_from_fname(vim.fn.fnamemodify(vim.fs.normalize(path, { expand_env = false }), ':p'))
  local answer, reason = server.ask('attachProfile', { uri = vim.uri_from_bufnr(0), profile = profile })
  if not answer then
    return server.say(reason, vim.log.levels.WARN)
  end
  require('hlo.attach').prepare()
  M.annotate_visible()
  server.say(answer.message)
end

return M
