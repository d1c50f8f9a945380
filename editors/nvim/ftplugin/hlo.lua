if vim.b.did_ftplugin then
  return
end
vim.b.did_ftplugin = 1

vim.bo.commentstring = '// %s'
vim.bo.comments = 's1:/*,mb:*,ex:*/,://'
vim.bo.expandtab = true
vim.bo.shiftwidth = 2
-- Names look like get-tuple-element.12.
vim.opt_local.iskeyword:append({ '.', '-' })
vim.b.undo_ftplugin = 'setlocal commentstring< comments< expandtab< shiftwidth< iskeyword<'

if vim.fn.has('nvim-0.12') == 1 then
  require('hlo.unnamed').give_name(vim.api.nvim_get_current_buf())
  require('hlo.attach').prepare()
end
