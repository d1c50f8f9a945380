-- What is switched on when the server attaches. Not in `on_attach`, which a user's own would replace.
local host = require('hlo.host')
local hover = require('hlo.hover')
local server = require('hlo.server')

local M = {}

local function on_attach(event)
  local client = vim.lsp.get_client_by_id(event.data.client_id)
  if not client or client.name ~= server.NAME then
    return
  end
  hover.intercept(client)
  if host.is_host(event.buf) then
    -- Hints and lenses are left as they are, because their switches also govern the file's own server.
    host.yield(client)
    require('hlo.strings').colour(event.buf)
    return
  end
  require('hlo.time').annotate_visible()
  if vim.g.hlo_inlay_hints ~= false then
    vim.lsp.inlay_hint.enable(true, { bufnr = event.buf })
  end
  if vim.g.hlo_code_lens ~= false then
    vim.lsp.codelens.enable(true, { bufnr = event.buf })
  end
end

--- Called for each buffer that holds HLO, so that a session without any loads nothing.
function M.prepare()
  local group = vim.api.nvim_create_augroup('hlo', {})
  vim.api.nvim_create_autocmd('LspAttach', { group = group, callback = on_attach })
  vim.api.nvim_create_autocmd('FileType', {
    group = group,
    pattern = 'markdown',
    callback = function(event)
      hover.decorate(event.buf)
    end,
  })
  vim.api.nvim_create_autocmd({ 'BufEnter', 'BufWritePost' }, {
    group = group,
    pattern = '*.py',
    callback = function(event)
      require('hlo.time').annotate(event.buf)
    end,
  })
  local advice = vim.lsp.is_enabled(server.NAME) and server.advice()
  if advice then
    vim.notify_once('hlo: ' .. advice, vim.log.levels.WARN)
  end
end

return M
