-- Links in hovers. Neovim hides a link's address but still wraps the line as if it showed, and
-- cannot follow one to a line. So the addresses are taken out of the text and kept here.
local M = {}

local underlines = vim.api.nvim_create_namespace('hlo.links')

---@class hlo.Link
---@field from integer The label's first byte, from 0.
---@field to integer
---@field uri string?
---@field line integer? From 1.
---@field column integer? From 1.
---@field comparison string? In place of a location: the arguments of `hlo-lsp.compare`, as in a URI.

--- The links of the latest hover, by the text of their line.
---@type table<string, hlo.Link[]>
local latest = {}
local intercepted = {}

--- Where to go on after the escape or code span at `at`, in which brackets are only text.
local function past_literal(line, at)
  if line:sub(at, at) == '\\' then
    return at + 2
  end
  local ticks = line:match('^`+', at)
  local _, last = line:find('%f[`]' .. ticks .. '%f[^`]', at + #ticks)
  return last and last + 1 or at + #ticks
end

---@return string text, hlo.Link[] links
local function without_addresses(line)
  local links = {}
  local at, open = line:find('[\\`%[%]]'), nil
  while at do
    local character, next_at = line:sub(at, at), at + 1
    if character == '[' then
      open = at
    elseif character ~= ']' then
      next_at = past_literal(line, at)
    elseif open then
      local uri, row, column, after = line:match('^%(([^%s()]+)#L(%d+),(%d+)%)()', at + 1)
      local comparison
      if not uri then
        comparison, after = line:match('^%(command:hlo%-lsp%.openComparison%?([^%s()]+)%)()', at + 1)
      end
      if after then
        line, next_at = line:sub(1, open - 1) .. line:sub(open + 1, at - 1) .. line:sub(after), at - 1
        local target = { uri = uri, line = tonumber(row), column = tonumber(column), comparison = comparison }
        table.insert(links, vim.tbl_extend('error', target, { from = open - 1, to = at - 2 }))
      end
      open = nil
    end
    at = line:find('[\\`%[%]]', next_at)
  end
  return line, links
end

---@param markdown string
---@return string
function M.shorten(markdown)
  latest = {}
  local lines, fence = vim.split(markdown, '\n'), nil
  for index, line in ipairs(lines) do
    if fence then
      fence = line ~= fence and fence or nil
    elseif line:match('^```+[^`]*$') then
      fence = line:match('^`+')
    else
      local text, links = without_addresses(line)
      lines[index], latest[text] = text, links
    end
  end
  return table.concat(lines, '\n')
end

--- Makes the client's hovers pass through `shorten`, whichever plug-in asks for them.
---@param client vim.lsp.Client
function M.intercept(client)
  if intercepted[client.id] then
    return
  end
  intercepted[client.id] = true
  local request = client.request
  client.request = function(self, method, params, handler, ...)
    if method ~= 'textDocument/hover' or not handler then
      return request(self, method, params, handler, ...)
    end
    return request(self, method, params, function(failure, result, ...)
      if vim.tbl_get(result or {}, 'contents', 'kind') == 'markdown' then
        result.contents.value = M.shorten(result.contents.value)
      end
      return handler(failure, result, ...)
    end, ...)
  end
end

--- The link under the cursor, or else the line's next or last.
local function follow(links_by_line, source)
  local column = vim.api.nvim_win_get_cursor(0)[2]
  local links = links_by_line[vim.api.nvim_get_current_line()] or {}
  local link = vim.iter(links):find(function(each)
    return column < each.to
  end) or links[#links]
  if not link then
    return
  elseif link.comparison then
    vim.api.nvim_win_close(0, true)
    require('hlo.passes').show_comparison(vim.json.decode(vim.uri_decode(link.comparison))[1], source)
    return
  end
  local path = vim.uri_to_fname(link.uri)
  if vim.fn.bufloaded(path) == 0 and vim.fn.filereadable(path) == 0 then
    require('hlo.server').say(path .. ' is not on this machine. See :help hlo-settings.', vim.log.levels.WARN)
    return
  end
  vim.api.nvim_win_close(0, true)
  local start = { line = link.line - 1, character = link.column - 1 }
  vim.lsp.util.show_document({ uri = link.uri, range = { start = start, ['end'] = start } }, 'utf-32')
end

--- If the Markdown buffer is the hover of an HLO buffer, underlines its links and maps keys to follow them.
function M.decorate(buffer)
  local window = vim.fn.win_findbuf(buffer)[1]
  local source = window and vim.w[window]['textDocument/hover']
  if not source or not vim.lsp.get_clients({ name = require('hlo.server').NAME, bufnr = source })[1] then
    return
  end
  local links_by_line = latest
  for row, line in ipairs(vim.api.nvim_buf_get_lines(buffer, 0, -1, false)) do
    for _, link in ipairs(links_by_line[line] or {}) do
      vim.api.nvim_buf_set_extmark(buffer, underlines, row - 1, link.from, { end_col = link.to, hl_group = 'Underlined' })
    end
  end
  for _, key in ipairs({ '<CR>', 'gx', '<C-]>' }) do
    vim.keymap.set('n', key, function()
      follow(links_by_line, source)
    end, { buffer = buffer, desc = 'Follow the link' })
  end
end

return M
