-- C++, Python and Markdown buffers that hold HLO. The server joins their own servers there.
local server = require('hlo.server')

local M = {}

M.FILETYPES = { 'cpp', 'cuda', 'python', 'markdown' }

--- What belongs to the file's own server, because Neovim would ask only one, or show an empty answer.
local LEFT_TO_OTHERS = {
  ['textDocument/documentSymbol'] = true,
  ['textDocument/foldingRange'] = true,
  ['textDocument/formatting'] = true,
  ['textDocument/onTypeFormatting'] = true,
  ['textDocument/rangeFormatting'] = true,
  ['textDocument/selectionRange'] = true,
}

local yielding = {}

function M.is_host(buffer)
  return vim.list_contains(M.FILETYPES, vim.bo[buffer].filetype)
end

---@param text string
function M.holds_hlo(text)
  return (text:find('HloModule%s+%S') or text:find('ENTRY%s+%%?[%w_.$-]+%s*[({]')) ~= nil
end

function M.text(buffer)
  return table.concat(vim.api.nvim_buf_get_lines(buffer, 0, -1, false), '\n')
end

--- Whether the buffer is a source file that the server should see.
function M.wanted(buffer)
  local enabled = vim.tbl_get(vim.lsp.config[server.NAME], 'settings', 'hlo-lsp', 'embedded', 'enabled')
  return enabled ~= false and vim.bo[buffer].buftype == '' and M.holds_hlo(M.text(buffer))
end

--- In a CHECK line or a quoted word, where a test may name something of its module.
local function in_mention()
  local before = vim.api.nvim_get_current_line():sub(1, vim.api.nvim_win_get_cursor(0)[2])
  return (before:find('CHECK[%w_-]*:') or before:find('["\'][%w_.-]*$')) ~= nil
end

--- Neovim renames with each server in turn, and would end a C++ rename with "Nothing to rename".
local function renamed_by_another(buffer)
  return buffer == vim.api.nvim_get_current_buf()
    and #vim.lsp.get_clients({ bufnr = buffer }) > 1
    and not require('hlo.strings').at_cursor()
    and not in_mention()
end

--- Capabilities are the same for all of a client's buffers, so the exceptions are made here.
---@param client vim.lsp.Client
function M.yield(client)
  if yielding[client.id] then
    return
  end
  yielding[client.id] = true
  local supports = client.supports_method
  client.supports_method = function(self, method, buffer, ...)
    if type(buffer) == 'number' and vim.api.nvim_buf_is_valid(buffer) and M.is_host(buffer) then
      local number = buffer == 0 and vim.api.nvim_get_current_buf() or buffer
      if LEFT_TO_OTHERS[method] or (method == 'textDocument/rename' and renamed_by_another(number)) then
        return false
      end
    end
    return supports(self, method, buffer, ...)
  end
end

--- Attaches when the file is saved with its first module.
function M.watch(buffer)
  vim.api.nvim_create_autocmd('BufWritePost', {
    group = vim.api.nvim_create_augroup('hlo.host.' .. buffer, {}),
    buffer = buffer,
    callback = function()
      if vim.lsp.is_enabled(server.NAME) and M.is_host(buffer) and M.wanted(buffer) then
        require('hlo.attach').prepare()
        vim.lsp.start(vim.tbl_extend('force', vim.lsp.config[server.NAME], { root_dir = vim.fn.getcwd() }), { bufnr = buffer })
        return true
      end
    end,
  })
end

return M
