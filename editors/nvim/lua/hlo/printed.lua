-- Protos, profiles and StableHLO, as the read-only HLO text that XLA prints for them.
-- That text has a buffer of its own, named hlo-printed://PATH, so no write can reach the file.
local server = require('hlo.server')

local M = {}

local HEAD_LINES = 200

local function fill(buffer, lines)
  vim.bo[buffer].modifiable, vim.bo[buffer].readonly, vim.bo[buffer].swapfile = true, false, false
  vim.api.nvim_buf_set_lines(buffer, 0, -1, false, lines)
  vim.bo[buffer].modifiable, vim.bo[buffer].readonly, vim.bo[buffer].modified = false, true, false
end

local function fail(buffer, reason)
  fill(buffer, { (reason:gsub('%c', ' ')) })
  server.say(reason, vim.log.levels.WARN)
end

--- Fills a buffer that is named hlo-printed://PATH.
local function read_text(buffer)
  local printed, reason = server.ask('print', { uri = vim.api.nvim_buf_get_name(buffer) })
  if printed then
    fill(buffer, server.lines(printed.text))
    vim.bo[buffer].filetype = 'hlo'
  else
    fail(buffer, reason)
  end
end

local function show(modules, window)
  local function open(module)
    if module and vim.api.nvim_win_is_valid(window) then
      vim.api.nvim_win_call(window, function()
        vim.cmd('hide edit ' .. vim.fn.fnameescape(module.uri))
      end)
    end
  end
  if #modules == 1 then
    return open(modules[1])
  end
  local function label(module)
    return ('%s (%s)'):format(module.label, module.description)
  end
  vim.ui.select(modules, { prompt = 'Open which module?', format_item = label }, open)
end

--- Stands in for reading a file such as a.pb. Its buffer gives way to the text once it is in a window.
local function read_file(buffer)
  local name = vim.api.nvim_buf_get_name(buffer)
  local found, reason = { modules = {} }, nil
  if vim.fn.filereadable(name) == 1 then
    found, reason = server.ask('modules', { uri = vim.uri_from_fname(name) })
  end
  if found and #found.modules == 0 then -- It is some other program's, so Neovim reads it as usual.
    local ignored = vim.o.eventignore
    vim.opt.eventignore:append('BufReadCmd')
    pcall(vim.cmd.edit, { bang = true })
    vim.o.eventignore = ignored
    return
  end
  vim.bo[buffer].buftype, vim.bo[buffer].bufhidden = 'nofile', 'wipe'
  if not found then
    return fail(buffer, reason)
  end
  fill(buffer, { 'Use :edit to open this file as HLO.' })
  vim.schedule(function()
    if vim.fn.bufwinid(buffer) ~= -1 then
      show(found.modules, vim.fn.bufwinid(buffer))
    end
  end)
end

function M.read(buffer)
  if vim.startswith(vim.api.nvim_buf_get_name(buffer), 'hlo-printed:') then
    read_text(buffer)
  else
    read_file(buffer)
  end
end

--- :Hlo open, for the StableHLO in this buffer or for a file of any name.
---@param file string?
function M.open(file)
  local uri = file and vim.uri_from_fname(vim.fs.abspath(vim.fs.normalize(file))) or vim.uri_from_bufnr(0)
  if not file and (vim.bo.modified or vim.fn.filereadable(vim.api.nvim_buf_get_name(0)) == 0) then
    local text = table.concat(vim.api.nvim_buf_get_lines(0, 0, -1, false), '\n')
    local printed, reason = server.ask('print', { uri = uri, text = text })
    if not printed then
      return server.say(reason, vim.log.levels.WARN)
    end
    vim.cmd.new()
    vim.api.nvim_buf_set_lines(0, 0, -1, false, server.lines(printed.text))
    vim.bo.filetype = 'hlo'
    return
  end
  local found, reason = server.ask('modules', { uri = uri })
  if found and #found.modules > 0 then
    show(found.modules, vim.api.nvim_get_current_win())
  else
    server.say(reason or 'that is not an HLO proto, a profile or StableHLO.', vim.log.levels.WARN)
  end
end

--- Called for each buffer of MLIR.
function M.offer(buffer)
  for _, line in ipairs(vim.api.nvim_buf_get_lines(buffer, 0, HEAD_LINES, false)) do
    if line:find('stablehlo.', 1, true) then
      return vim.notify_once('hlo: this is StableHLO. :Hlo open shows it as HLO.')
    end
  end
end

return M
