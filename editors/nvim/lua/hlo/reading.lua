-- Reading mode: conceals metadata, backend configs, tiling and stack-frame tables. The text stays as it is.
local server = require('hlo.server')

local M = {}

local hidden = vim.api.nvim_create_namespace('hlo.reading')
local MARGIN = 100
local PAUSE_MS = 50
-- Concealed text still counts for wrapping.
local OPTIONS = { conceallevel = 2, concealcursor = 'nc', wrap = false }

--- For each buffer in reading mode, the options to go back to, and the number of the latest refresh.
---@type table<integer, { own: table, round: integer }>
local reading = {}

local function set_options(window, options)
  for name, value in pairs(options) do
    if vim.wo[window][name] ~= value then
      vim.wo[window][0][name] = value
    end
  end
end

local function conceal(buffer, first, last, answer, encoding)
  vim.api.nvim_buf_clear_namespace(buffer, hidden, first, last + 1)
  local lines = vim.api.nvim_buf_get_lines(buffer, first, last + 1, false)
  for _, range in ipairs(answer.ranges) do
    local row, from, to = unpack(range)
    local line = lines[row - first + 1]
    vim.api.nvim_buf_set_extmark(buffer, hidden, row, vim.str_byteindex(line, encoding, from, false), {
      end_col = vim.str_byteindex(line, encoding, to, false),
      conceal = '',
    })
  end
  for _, rows in ipairs(answer.tables) do
    vim.api.nvim_buf_clear_namespace(buffer, hidden, rows[1], rows[2] + 1)
    vim.api.nvim_buf_set_extmark(buffer, hidden, rows[1], 0, { end_row = rows[2], conceal_lines = '' })
  end
end

local function refresh(buffer, window)
  local state, client = reading[buffer], vim.lsp.get_clients({ name = server.NAME, bufnr = buffer })[1]
  set_options(window, OPTIONS)
  if not client then
    return
  end
  local tick = vim.b[buffer].changedtick
  local first = math.max(vim.fn.line('w0', window) - 1 - MARGIN, 0)
  local last = vim.fn.line('w$', window) + MARGIN
  local argument = { uri = vim.uri_from_bufnr(buffer), firstLine = first, lastLine = last, hide = vim.g.hlo_reading_hide }
  server.execute('hiddenRanges', argument, buffer, function(answer)
    if reading[buffer] ~= state or not vim.api.nvim_buf_is_loaded(buffer) or vim.b[buffer].changedtick ~= tick then
      return
    end
    conceal(buffer, first, last, answer, client.offset_encoding)
    -- Hiding the tables can bring lines into view that were not asked for.
    if vim.api.nvim_win_is_valid(window) and vim.fn.line('w$', window) > last + 1 then
      M.refresh_soon(buffer)
    end
  end)
end

function M.refresh_soon(buffer)
  local state = reading[buffer]
  state.round = state.round + 1
  local round = state.round
  vim.defer_fn(function()
    if reading[buffer] == state and state.round == round then
      for _, window in ipairs(vim.fn.win_findbuf(buffer)) do
        refresh(buffer, window)
      end
    end
  end, PAUSE_MS)
end

local function leave(buffer)
  local own = reading[buffer].own
  reading[buffer] = nil
  vim.api.nvim_buf_clear_namespace(buffer, hidden, 0, -1)
  for _, window in ipairs(vim.fn.win_findbuf(buffer)) do
    set_options(window, own)
  end
end

function M.toggle(_, buffer)
  local group = vim.api.nvim_create_augroup('hlo.reading.' .. buffer, {})
  if reading[buffer] then
    leave(buffer)
  else
    reading[buffer] = { own = {}, round = 0 }
    for name in pairs(OPTIONS) do
      reading[buffer].own[name] = vim.wo[name]
    end
    vim.api.nvim_create_autocmd({ 'WinScrolled', 'BufWinEnter', 'TextChanged', 'InsertLeave', 'LspAttach' }, {
      group = group,
      callback = function()
        if not vim.api.nvim_buf_is_valid(buffer) then
          reading[buffer] = nil
          vim.api.nvim_del_augroup_by_id(group)
          return
        end
        M.refresh_soon(buffer)
      end,
    })
    refresh(buffer, vim.api.nvim_get_current_win())
  end
  vim.b[buffer].hlo_reading = reading[buffer] ~= nil
  server.say(reading[buffer] and 'reading mode is on.' or 'reading mode is off.')
end

return M
