-- :Hlo reduce. It runs the command line, so that the server never runs a user's command.
local server = require('hlo.server')

local M = {}

---@type vim.SystemObj?
local running
local last_test

local function finish(result, said)
  running = nil
  if result.stdout ~= '' then
    require('hlo.commands').open_module({ text = result.stdout, warnings = {} })
  end
  server.say(vim.trim(said), result.stdout == '' and vim.log.levels.WARN or nil)
end

--- Shows each line of progress as it comes, and keeps the rest for the end.
local function reduce(words, lines)
  local said, partial = {}, ''
  local function on_stderr(_, data)
    local heard = vim.split(partial .. (data or '\n'), '\r?\n')
    partial = table.remove(heard)
    for _, line in ipairs(heard) do
      if vim.startswith(line, 'Reducing ') then
        vim.schedule_wrap(server.say)(line)
      else
        table.insert(said, line)
      end
    end
  end
  local function on_exit(result)
    finish(result, table.concat(said, '\n'))
  end
  running = vim.system(words, { stdin = lines, text = true, stderr = on_stderr }, vim.schedule_wrap(on_exit))
end

local function start(program, lines, number)
  vim.ui.input({ prompt = 'A command that exits with 0 while {} shows the bug: ', default = last_test }, function(test)
    if test and test ~= '' then
      local words = vim.list_extend(vim.deepcopy(program), { 'reduce', '-', '--module=' .. number, '--test=' .. test })
      last_test = test
      reduce(words, lines)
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
