-- Stepping through pass dumps, and comparing dumps in Neovim's diff view.
local server = require('hlo.server')

local M = {}

--- `uri` is the second file's. A side has no server, so it asks through `source`, a buffer that has.
local function show_side(side, uri, source)
  local buffer = vim.api.nvim_get_current_buf()
  vim.bo.buftype, vim.bo.bufhidden, vim.bo.swapfile, vim.bo.buflisted = 'nofile', 'wipe', false, false
  vim.api.nvim_buf_set_name(buffer, ('hlo-compare://%d/%s'):format(buffer, side.title))
  vim.api.nvim_buf_set_lines(buffer, 0, -1, false, server.lines(side.text))
  vim.bo.modifiable, vim.bo.filetype = false, 'hlo'
  vim.b.hlo_compared = { uri = uri, source = source, origins = side.origins }
  vim.cmd.diffthis()
  vim.fn.cursor(side.line + 1, 1)
  vim.keymap.set('n', 'q', '<Cmd>tabclose<CR>', { buffer = buffer, desc = 'Close the comparison' })
end

local function report(step)
  if step.lost == '' then
    server.say(step.message)
  else
    server.say(step.lost, vim.log.levels.WARN)
  end
end

--- Opens a tab page with the two aligned texts. `argument` is that of `hlo-lsp.compare`.
--- With a `step` that led here, it takes the place of the comparison that is open.
function M.show_comparison(argument, buffer, step)
  server.execute('compare', argument, buffer, function(comparison)
    if comparison.differs then
      local replaced = step and vim.b.hlo_compared and vim.fn.tabpagenr()
      vim.cmd.tabnew()
      show_side(comparison.before, comparison.after.uri, buffer)
      vim.cmd('rightbelow vnew')
      show_side(comparison.after, comparison.after.uri, buffer)
      vim.cmd('normal! zv')
      if replaced then
        vim.cmd.tabclose(replaced)
      end
    end
    if step then
      return report(step)
    end
    server.say(comparison.differs and comparison.summary[1] or table.concat(comparison.summary, '\n'))
  end)
end

--- Compares with `file`, or else with the previous pass.
function M.compare(client, buffer, file)
  local argument = server.place(client)
  argument.before = file and vim.uri_from_fname(vim.fs.abspath(vim.fs.normalize(file)))
  M.show_comparison(argument, buffer)
end

local function open(uri, position, client)
  position = position or { line = 0, character = 0 }
  vim.lsp.util.show_document({ uri = uri, range = { start = position, ['end'] = position } }, client.offset_encoding)
end

--- From a comparison, a step leads to the other pass's comparison.
local function step(direction, client, buffer)
  local compared = vim.b.hlo_compared
  local place = server.place(client)
  if compared then
    place = { uri = compared.uri, position = { line = compared.origins[vim.fn.line('.')], character = 0 } }
  end
  server.execute('stepPass', vim.tbl_extend('error', place, { direction = direction }), buffer, function(found)
    if compared then
      M.show_comparison({ uri = found.uri, position = found.position }, buffer, found)
    else
      open(found.uri, found.position, client)
      require('hlo.tree').follow(buffer, found.position)
      report(found)
    end
  end)
end

function M.next(client, buffer)
  step('next', client, buffer)
end

function M.previous(client, buffer)
  step('previous', client, buffer)
end

local function pick(items, prompt, on_choice)
  local function label(item)
    return item.description == '' and item.label or ('%s: %s'):format(item.label, item.description)
  end
  vim.ui.select(items, { prompt = prompt, format_item = label }, function(item)
    if item then
      on_choice(item)
    end
  end)
end

--- JSON's null arrives as either nil or vim.NIL.
local function given(value)
  return value ~= nil and value ~= vim.NIL
end

function M.passes(client, buffer)
  server.execute('passes', { uri = vim.uri_from_bufnr(buffer) }, buffer, function(found)
    local steps = vim.tbl_filter(function(each)
      return each.changed or not given(each.before)
    end, found.steps)
    pick(steps, 'Passes that changed the program', function(chosen)
      open(chosen.uri, nil, client)
    end)
  end)
end

function M.history(client, buffer)
  server.execute('instructionHistory', server.place(client), buffer, function(history)
    pick(history.events, history.title, function(event)
      if given(event.comparison) then
        M.show_comparison(event.comparison, buffer)
      else
        open(event.location.uri, event.location.range.start, client)
      end
    end)
  end)
end

return M
