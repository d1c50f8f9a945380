if vim.g.loaded_hlo then
  return
end
vim.g.loaded_hlo = true

if vim.fn.has('nvim-0.12') == 0 then
  vim.notify('hlo-lsp needs Neovim 0.12 or newer.', vim.log.levels.WARN)
  return
end

local function by_content(_, buffer)
  return require('hlo.filetype').detect(buffer)
end

vim.filetype.add({
  extension = { hlo = 'hlo', hlotxt = 'hlo' },
  pattern = {
    -- As a pattern, so that other .txt files go on to Neovim's own rules.
    ['.*%.txt'] = by_content,
    ['[^.]*'] = { by_content, { priority = -math.huge } },
  },
})

local printing = vim.api.nvim_create_augroup('hlo.printed', {})
local function on(event, pattern, action)
  vim.api.nvim_create_autocmd(event, {
    group = printing,
    pattern = pattern,
    nested = true,
    callback = function(call)
      require('hlo.printed')[action](call.buf)
    end,
  })
end
-- One pattern, since a name that matched two would be read twice.
on('BufReadCmd', '{*.pb,*.pb.gz,*.pb.xz,*.mlirbc,hlo-printed://*}', 'read')
on('FileType', 'mlir', 'offer')

vim.api.nvim_create_autocmd('BufReadPost', {
  group = vim.api.nvim_create_augroup('hlo.xla_reports', {}),
  pattern = '*-{buffer-assignment,live-range}.txt',
  callback = function(call)
    vim.bo[call.buf].tagfunc = "v:lua.require'hlo.xla_reports'.tag"
  end,
})

vim.api.nvim_create_user_command('Hlo', function(call)
  require('hlo.commands').run(call.fargs)
end, {
  nargs = '+',
  desc = 'hlo-lsp: see :help :Hlo',
  complete = function(start, line)
    return require('hlo.commands').complete(start, line)
  end,
})

vim.lsp.enable('hlo_lsp')
