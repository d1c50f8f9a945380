-- :Hlo tidy and :Hlo cpptest.
local server = require('hlo.server')

local M = {}

local function request(client, ...)
  return vim.tbl_extend('error', server.place(client), { strip = select('#', ...) > 0 and { ... } or nil })
end

function M.tidy(client, buffer, ...)
  server.execute('tidy', request(client, ...), buffer, require('hlo.commands').open_module)
end

function M.cpp_test(client, buffer, ...)
  server.execute('cppTest', request(client, ...), buffer, function(test)
    local lines = server.lines(test.text)
    vim.fn.setreg('"', lines, 'l')
    if vim.fn.has('clipboard') == 1 then
      vim.fn.setreg('+', lines, 'l')
    end
    server.say(('copied a C++ test of %d lines.'):format(#lines))
    for _, warning in ipairs(test.warnings) do
      server.say(warning, vim.log.levels.WARN)
    end
  end)
end

return M
