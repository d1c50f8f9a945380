-- Tells XLA's .txt dumps from the reports beside them, and from other text.
local M = {}

local HEAD_LINES = 200

--- 'hlo' if the first line that is neither blank nor a comment opens a module.
---@param buffer integer?
---@return string?
function M.detect(buffer)
  if not buffer or not vim.api.nvim_buf_is_loaded(buffer) then
    return nil
  end
  for _, line in ipairs(vim.api.nvim_buf_get_lines(buffer, 0, HEAD_LINES, false)) do
    local start = vim.trim(line:sub(1, 200))
    if start ~= '' and not vim.startswith(start, '//') and not vim.startswith(start, '#') then
      return start:match('^HloModule%s+%%?[%a_]') and 'hlo' or nil
    end
  end
end

return M
