-- 'indentexpr' for HLO. The later lines of a wrapped instruction stay as their author aligned them.
local M = {}

local KEEP = -1

--- The line without its comments and the insides of its strings.
local function code(row)
  return vim.trim((vim.fn.getline(row):gsub('\\.', ''):gsub('"[^"]*"', '""'):gsub('/%*.-%*/', ''):gsub('//.*', '')))
end

--- The nearest line above that has code, and that code.
local function above(row)
  for earlier = row - 1, 1, -1 do
    local text = code(earlier)
    if text ~= '' then
      return earlier, text
    end
  end
  return 0, ''
end

local function opened(text)
  return select(2, text:gsub('[({[]', '')) - select(2, text:gsub('[]})]', ''))
end

local function continues(previous, text)
  return previous:find('[,=(:[]$')
    or previous:find('%->$')
    or previous:find('[="].*{$')
    or previous:find(':%s*{$')
    or text:find('^[,"]')
    or text:find('^%->')
    or (text:find('^%l[%l%d-]*%(') and previous:find('%s=%s')) -- An opcode below its shape.
end

--- The line on which what ends at `row` began, and how many brackets it leaves open.
local function beginning(row, text)
  local depth = opened(text)
  while true do
    local earlier, previous = above(row)
    if earlier == 0 or (depth >= 0 and not continues(previous, text)) then
      return row, depth
    end
    row, text, depth = earlier, previous, depth + opened(previous)
  end
end

---@param row integer
---@return integer
function M.of(row)
  local text = code(row)
  local earlier, previous = above(row)
  if earlier == 0 or text:find('^HloModule%s') or text:find('^ENTRY%s') then
    return 0
  elseif text:find('^[]})]') then
    local first = beginning(row, text:sub(1, 1))
    local in_instruction = code(first):find('=') and vim.fn.indent(row) >= vim.fn.indent(first)
    return in_instruction and KEEP or vim.fn.indent(first)
  elseif continues(previous, text) and text ~= '' and vim.fn.indent(row) > 0 then
    return KEEP
  end
  local first, depth = beginning(earlier, previous)
  return vim.fn.indent(first) + ((depth > 0 or continues(previous, text)) and vim.fn.shiftwidth() or 0)
end

return M
