-- Buffers without a name, as after `nvim - < a.hlo`. Neovim finds a server's diagnostics, edits and
-- locations by the buffer's name, so each gets a stand-in until it is written to a file.
local M = {}

---@param buffer integer
function M.give_name(buffer)
  if vim.api.nvim_buf_get_name(buffer) ~= '' or vim.bo[buffer].buftype ~= '' then
    return
  end
  -- The process's number keeps the swap files of two editors apart.
  local name = ('untitled://%d/%d.hlo'):format(vim.fn.getpid(), buffer)
  vim.api.nvim_buf_set_name(buffer, name)
  local group = vim.api.nvim_create_augroup('hlo.unnamed.' .. buffer, {})
  vim.api.nvim_create_autocmd('BufWriteCmd', {
    group = group,
    pattern = name,
    callback = function()
      require('hlo.server').say('this buffer has no file. Use :write FILE.', vim.log.levels.ERROR)
    end,
  })
  -- Tag jumps (CTRL-]) go only to names that can be read. `:edit!` has no file to read, and keeps the text.
  local kept = {}
  vim.api.nvim_create_autocmd('BufUnload', {
    group = group,
    buffer = buffer,
    callback = function()
      kept = vim.api.nvim_buf_get_lines(buffer, 0, -1, false)
    end,
  })
  vim.api.nvim_create_autocmd('BufReadCmd', {
    group = group,
    pattern = name,
    nested = true,
    callback = function(event)
      vim.api.nvim_buf_set_lines(event.buf, 0, -1, false, kept)
      vim.bo[event.buf].filetype = 'hlo'
    end,
  })
  -- `:write FILE` names a buffer that has no name, and should do so here too.
  vim.api.nvim_create_autocmd('BufWritePost', {
    group = group,
    buffer = buffer,
    nested = true,
    callback = function(event)
      vim.api.nvim_del_augroup_by_id(group)
      if vim.api.nvim_buf_get_name(buffer) == name then
        vim.cmd('silent keepalt saveas! ' .. vim.fn.fnameescape(event.file))
        vim.bo[buffer].modified = false
      end
    end,
  })
end

return M
