-- Neovim's plug-in managers look only at a repository's root. The plug-in itself is in editors/nvim.
local root = vim.fs.dirname(vim.fs.dirname(vim.fs.normalize(debug.getinfo(1, 'S').source:sub(2))))
vim.opt.runtimepath:prepend(root .. '/editors/nvim')
dofile(root .. '/editors/nvim/plugin/hlo.lua')
