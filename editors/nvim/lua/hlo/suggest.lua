-- Opens completion and signature help where more must be typed, as inside `add(`.
local M = {}

function M.open()
  -- The snippet has yet to place the cursor.
  vim.schedule(function()
    if vim.fn.mode() == 'i' then
      vim.lsp.completion.get()
      vim.lsp.buf.signature_help({ silent = true, focusable = false, anchor_bias = 'above' })
    end
  end)
end

return M
