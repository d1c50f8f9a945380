-- :checkhealth hlo
local server = require('hlo.server')

local M = {}

local TIMEOUT_MS = 30000

local function check_program()
  local cmd, advice = server.command(), server.advice()
  if advice then
    vim.health.error('The server cannot be started.', advice)
  elseif not cmd then
    vim.health.info('The server is started by a function of your own.')
  else
    local asked = vim.list_extend(vim.deepcopy(cmd), { '--version' })
    local answer = vim.system(asked, { text = true, timeout = TIMEOUT_MS }):wait()
    if answer.code == 0 then
      vim.health.ok(('%s (%s)'):format(vim.trim(answer.stdout), vim.fn.exepath(cmd[1])))
    else
      vim.health.error(('`%s` failed: %s'):format(table.concat(asked, ' '), answer.stderr), 'See :help hlo-server.')
    end
  end
end

local function check_buffers()
  for _, buffer in ipairs(vim.api.nvim_list_bufs()) do
    if vim.api.nvim_buf_is_loaded(buffer) and vim.bo[buffer].filetype == 'hlo' then
      local name = vim.fn.bufname(buffer)
      if #vim.lsp.get_clients({ name = server.NAME, bufnr = buffer }) > 0 then
        vim.health.ok('Attached to ' .. name)
      else
        vim.health.warn('Not attached to ' .. name, { ':Hlo log may say why.', ':Hlo restart tries again.' })
      end
    end
  end
end

function M.check()
  vim.health.start('hlo-lsp')
  if vim.fn.has('nvim-0.12') == 0 then
    vim.health.error('Neovim 0.12 or newer is needed.')
    return
  end
  if not vim.lsp.is_enabled(server.NAME) then
    vim.health.warn('The server is switched off.', ':Hlo restart switches it on.')
  end
  check_program()
  check_buffers()
  vim.health.info('Log: ' .. vim.lsp.log.get_filename())
end

return M
