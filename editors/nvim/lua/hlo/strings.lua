-- Colours in the HLO strings of source files. They are drawn over the file's own, because a syntax
-- region would not show where tree-sitter does the highlighting, as it does in Markdown.
local host = require('hlo.host')

local M = {}

local colours = vim.api.nvim_create_namespace('hlo.strings')
local PRIORITY = vim.hl.priorities.semantic_tokens + 5
local LONGEST_LINE = 3000

--- For each file type, the pattern that opens a string, and what closes it given the capture.
local RAW = { 'R"([^%s()\\]*)%(', ')%s"' }
local QUOTES = { cpp = RAW, cuda = RAW, python = { '((["\'])%2%2)', '%s' }, markdown = { '([`~][`~][`~]+)[^`\n]*\n', '%s' } }

--- Each pattern captures where its colour starts and ends. A later one is drawn over an earlier one.
local RULES = {
  { '@variable', '^().+()' },
  { 'hloNumber', '%f[%w_.%%-]()%-?%d[%d.e+-]*()' },
  { 'hloOpcode', '%f[%w_.%%-]()%l[%l%d-]*()%(' },
  { 'hloType', '%f[%w_.%%-]()%l[%l%d]*()%[' },
  { 'hloAttribute', '%f[%w_.%%-]()[%a_][%w_]*=()' },
  { 'hloComputation', '^%s*()%%?[%a_][%w_.-]*()%s*{%s*$' },
  { 'hloComputation', '^%s*ENTRY%s+()[%%%w_.-]+()' },
  { 'hloKeyword', '%f[%w_]()HloModule()%s' },
  { 'hloKeyword', '%f[%w_]()ENTRY()%s' },
  { 'hloKeyword', '%f[%w_]()ROOT()%s' },
  { 'hloString', '()"[^"]*"()' },
  { 'hloComment', '()/%*.-%*/()' },
  { 'hloComment', '^[^"]-()//.*()' },
}

---@type table<integer, { tick: integer?, spans: integer[][]? }>
local buffers = {}

--- The HLO strings, as byte offsets from 0 with the end left out.
local function spans(buffer)
  local known, tick = buffers[buffer] or {}, vim.b[buffer].changedtick
  local quotes = QUOTES[vim.bo[buffer].filetype]
  if known.tick ~= tick then
    known.tick, known.spans = tick, {}
    local text, at = host.text(buffer), 1
    while quotes do
      local _, opened, tag = text:find(quotes[1], at)
      local closing, closed = text:find(quotes[2]:format(tag or ''), (opened or #text) + 1, true)
      if not opened or not closing then
        break
      end
      local body = text:sub(opened + 1, closing - 1)
      if host.holds_hlo(body) or body:find('^%s*%%?[%w_.-]+[^\n]*{%s+[%w_.%% -]+= %(?%l[%l%d]*%[') then
        table.insert(known.spans, { opened, closing - 1 })
      end
      at = closed + 1
    end
  end
  return known.spans
end

function M.at_cursor()
  local row, column = unpack(vim.api.nvim_win_get_cursor(0))
  local offset = vim.api.nvim_buf_get_offset(0, row - 1) + column
  return vim.iter(spans(vim.api.nvim_get_current_buf())):any(function(span)
    return span[1] <= offset and offset < span[2]
  end)
end

local function paint(buffer, row, column, text)
  for rank, rule in ipairs(RULES) do
    local group, pattern = unpack(rule)
    local from, to = text:match(pattern)
    while from do
      vim.api.nvim_buf_set_extmark(buffer, colours, row, column + from - 1, {
        end_col = column + to - 1,
        hl_group = group,
        priority = PRIORITY + rank,
        ephemeral = true,
      })
      if vim.startswith(pattern, '^') then
        break
      end
      from, to = text:match(pattern, to)
    end
  end
end

local function on_line(_, _, buffer, row)
  local start = vim.api.nvim_buf_get_offset(buffer, row)
  local line = (vim.api.nvim_buf_get_lines(buffer, row, row + 1, false)[1] or ''):sub(1, LONGEST_LINE)
  for _, span in ipairs(spans(buffer)) do
    if span[1] < start + #line and start < span[2] then
      local column = math.max(span[1] - start, 0)
      paint(buffer, row, column, line:sub(column + 1, span[2] - start))
    end
  end
end

function M.colour(buffer)
  buffers[buffer] = {}
  for group, standard in pairs({
    hloAttribute = 'Label',
    hloComment = 'Comment',
    hloComputation = 'Function',
    hloKeyword = 'Keyword',
    hloNumber = 'Number',
    hloOpcode = 'Statement',
    hloString = 'String',
    hloType = 'Type',
  }) do
    vim.api.nvim_set_hl(0, group, { link = standard, default = true })
  end
  vim.api.nvim_set_decoration_provider(colours, {
    on_win = function(_, _, shown)
      return buffers[shown] ~= nil
    end,
    on_line = on_line,
  })
  vim.cmd('redraw!')
end

return M
