-- Finding, asking and restarting the language server.
local M = {}

M.NAME = 'hlo_lsp'

local PATIENCE_MS = 10 * 60 * 1000 -- The server has limits of its own, and CTRL-C ends the wait.

---@param message string
---@param level integer?
function M.say(message, level)
  vim.notify('hlo: ' .. message, level or vim.log.levels.INFO)
end

M.messages_shown = 0

--- Shows what the server has to tell the user.
---@param params lsp.ShowMessageParams
function M.show_message(_, params)
  local levels = { vim.log.levels.ERROR, vim.log.levels.WARN }
  M.messages_shown = M.messages_shown + 1
  M.say(params.message, levels[params.type])
end

--- The configured command line, unless the user starts the server with a function.
---@return string[]?
function M.command()
  local cmd = vim.lsp.config[M.NAME].cmd
  return type(cmd) == 'table' and cmd or nil
end

--- What to do about it, if the server's program is missing.
---@return string?
function M.advice()
  local cmd = M.command()
  if not cmd or vim.fn.executable(cmd[1]) == 1 then
    return nil
  end
  local here = vim.fs.normalize(debug.getinfo(1, 'S').source:sub(2))
  local clone = here:gsub('/editors/nvim/lua/hlo/server%.lua$', '')
  return ('%s was not found. Install it with `pipx install %s`, or see :help hlo-server.'):format(cmd[1], clone)
end

--- The buffer's client. If there is none, says why.
---@param buffer integer
---@return vim.lsp.Client?
function M.client(buffer)
  local client = vim.lsp.get_clients({ name = M.NAME, bufnr = buffer })[1]
  if not client then
    M.say(M.advice() or 'no server is attached to this buffer. Try :checkhealth hlo.', vim.log.levels.WARN)
  end
  return client
end

--- Calls `act` as soon as the buffer has its client.
function M.when_attached(buffer, act)
  local function try()
    local is_attached = #vim.lsp.get_clients({ name = M.NAME, bufnr = buffer }) > 0
    if is_attached then
      act()
    end
    return is_attached -- Which ends the autocommand.
  end
  if not try() then
    vim.api.nvim_create_autocmd('LspAttach', { buffer = buffer, callback = try })
  end
end

--- The cursor, as the argument of a server command.
function M.place(client)
  local params = vim.lsp.util.make_position_params(0, client.offset_encoding)
  return { uri = params.textDocument.uri, position = params.position }
end

--- The lines of a text that the server made.
function M.lines(text)
  return vim.split(text:gsub('\r?\n$', ''), '\r?\n')
end

--- Sends a request. A refusal is shown, and does not reach `on_result`.
---@param client vim.lsp.Client
---@param on_result fun(result: any)
function M.request(client, method, params, buffer, on_result)
  client:request(method, params, function(failure, result)
    if failure then
      M.say(failure.message, vim.log.levels.WARN)
    else
      on_result(result)
    end
  end, buffer)
end

--- Runs one of the server's own commands.
---@param on_result fun(result: any, client: vim.lsp.Client)
function M.execute(name, argument, buffer, on_result)
  local client = M.client(buffer)
  if client then
    local params = { command = 'hlo-lsp.' .. name, arguments = { argument } }
    M.request(client, 'workspace/executeCommand', params, buffer, function(result)
      on_result(result, client)
    end)
  end
end

--- Runs a command for a buffer that has no server, and waits: a buffer must be filled before its `:edit` returns.
---@return table? answer
---@return string? reason Why there is none.
function M.ask(name, argument)
  local advice = M.advice()
  local config = vim.tbl_extend('force', vim.lsp.config[M.NAME], { root_dir = vim.fn.getcwd() })
  local client = not advice and vim.lsp.get_client_by_id(vim.lsp.start(config, { attach = false }) or -1)
  local function is_settled()
    return not client or client.initialized or client:is_stopped()
  end
  if not (vim.wait(PATIENCE_MS, is_settled) and client and client.initialized) then
    return nil, advice or 'the server did not start. Try :checkhealth hlo.'
  end
  local params = { command = 'hlo-lsp.' .. name, arguments = { argument } }
  local reply, failure = client:request_sync('workspace/executeCommand', params, PATIENCE_MS)
  if not reply or not reply.result then
    return nil, reply and reply.err and reply.err.message or failure or 'the server gave no answer.'
  end
  for _, warning in ipairs(reply.result.warnings or {}) do
    M.say(warning, vim.log.levels.WARN)
  end
  return reply.result
end

--- Also starts a server that has crashed or was missing, with the configuration as it is now.
function M.restart()
  for _, client in ipairs(vim.lsp.get_clients({ name = M.NAME })) do
    client:stop(true)
  end
  local advice = M.advice()
  if advice then
    M.say(advice, vim.log.levels.WARN)
  else
    vim.lsp.enable(M.NAME)
  end
end

return M
