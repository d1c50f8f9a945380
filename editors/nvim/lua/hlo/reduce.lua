-- :Hlo reduce. It runs the command line, so that the server never runs a user's command.
local server = require('hlo.server')

local M = {}

---@type vim.SystemObj?
local running

local function finish(result)
  running = nil
  if result.stdout ~= '' then
    require('hlo.commands').open_module({ text = result.stdout, warnings = {} })
  end
  server.say(vim.trim(result.stderr), result.stdout == '' and vim.log.levels.WARN or nil)
end

local function start(program, lines, number)
  vim.ui.input({ prompt = 'A command that exits with 0 while {} shows the bug: ' }, function(test)
    if test and test ~= '' then
      local words = vim.list_extend(vim.deepcopy(program), { 'reduce', '-', '--module=' .. number, '--test=' .. test })
      running = vim.system(words, { stdin = lines, text = true }, vim.schedule_wrap(finish))
      server.say('reducing. Run :Hlo reduce again to stop with the best so far.')
    end
  end)
end

function M.run(client, buffer)
  local program = server.command()
  if running then
    running:kill('sigint')
  elseif not program or vim.bo[buffer].filetype ~= 'hlo' then
    server.say('reducing needs an HLO buffer, and a server that is started by a command line.', vim.log.levels.WARN)
  else
    local lines = vim.api.nvim_buf_get_lines(buffer, 0, -1, false)
    server.execute('moduleAt', server.place(client), buffer, function(module)
      start(program, lines, module.number)
    end)
  end
end

return M
