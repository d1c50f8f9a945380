---@type vim.lsp.Config
return {
  cmd = { 'hlo-lsp' },
  filetypes = { 'hlo', 'cpp', 'cuda', 'python', 'markdown' },
  capabilities = { experimental = { hloExtract = true, hloRun = true, hloSuggest = true, hloLspCommandLinks = true } },
  -- Dumps seldom lie in their project, and the Python files that they name are likelier to be here.
  root_dir = function(buffer, on_dir)
    if not require('hlo.host').is_host(buffer) then
      on_dir(vim.fn.getcwd())
    elseif require('hlo.host').wanted(buffer) then
      require('hlo.attach').prepare()
      on_dir(vim.fn.getcwd())
    else
      require('hlo.host').watch(buffer)
    end
  end,
  handlers = { ['window/showMessage'] = require('hlo.server').show_message },
  -- The commands that the server's lenses and actions name.
  commands = {
    ['hlo.showLocations'] = function(command, context)
      require('hlo.commands').show_locations(command.title, command.arguments[3], context.bufnr)
    end,
    ['hlo.showMemory'] = function()
      require('hlo.commands').run({ 'peak' })
    end,
    ['hlo.showSlowest'] = function()
      require('hlo.commands').run({ 'slowest' })
    end,
    ['hlo.run'] = function(command, context)
      require('hlo.run').start(command.arguments[1], context.bufnr)
    end,
    ['hlo.pickIteration'] = function(command, context)
      require('hlo.run').pick_iteration(command.arguments[1], context.bufnr)
    end,
    ['hlo.clearValues'] = function()
      require('hlo.commands').run({ 'clear' })
    end,
    ['hlo.suggest'] = function()
      require('hlo.suggest').open()
    end,
    ['hlo.extract'] = function(command, context)
      require('hlo.commands').extract(command.arguments[1], context.bufnr)
    end,
  },
}
