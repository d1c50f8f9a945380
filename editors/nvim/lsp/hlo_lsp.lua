local commands = require('hlo.commands')

---@type vim.lsp.Config
return {
  cmd = { 'hlo-lsp' },
  filetypes = { 'hlo' },
  -- Dumps seldom lie in their project, and the Python files that they name are likelier to be here.
  root_dir = function(_, on_dir)
    on_dir(vim.fn.getcwd())
  end,
  handlers = { ['window/showMessage'] = require('hlo.server').show_message },
  -- The commands that the server's lenses and actions name.
  commands = {
    ['hlo.showLocations'] = function(command, context)
      commands.show_locations(command.title, command.arguments[3], context.bufnr)
    end,
    ['hlo.showMemory'] = function()
      commands.run({ 'peak' })
    end,
    ['hlo.extract'] = function(command, context)
      commands.extract(command.arguments[1], context.bufnr)
    end,
  },
}
