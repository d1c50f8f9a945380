-- The graph around an instruction, as a tree of its producers and users.
local server = require('hlo.server')

local M = {}

local colours = vim.api.nvim_create_namespace('hlo.tree')
local anchors = vim.api.nvim_create_namespace('hlo.tree.anchors')
local PAGE = 20
local OPEN_LEVELS = 2
local trees = {} -- The open ones, by their buffers.

---@class hlo.Branch A row of the tree. Without an `id` it is a heading.
---@field id string?
---@field title string?
---@field way 'operands'|'users' Which edges it expands along.
---@field children hlo.Branch[]? Absent while it is collapsed.
---@field shown integer? How many of the children are listed.
---@field inside boolean? Whether the children are the roots of what it calls.

local function expand(tree, branch, ids, way, levels)
  branch.children, branch.shown = {}, PAGE
  for _, id in ipairs(vim.list.unique(vim.list_slice(ids))) do
    local child = { id = id, way = way }
    table.insert(branch.children, child)
    if levels > 1 and tree.nodes[id] then
      expand(tree, child, tree.nodes[id][way], way, levels - 1)
    end
  end
  return branch
end

--- A row's text, in pieces with their colours.
local function pieces(tree, branch)
  local node = tree.nodes[branch.id]
  if not node then
    return { { branch.title or branch.id, branch.title and 'Title' } }
  end
  local sign = branch.children and #branch.children > 0 and '- ' or #node[branch.way] > 0 and '+ ' or '  '
  return {
    { (branch.focus and '' or sign) .. node.name, branch.focus and 'Title' },
    { '  ' .. node.opcode, 'Statement' },
    { '  ' .. node.shape, 'Type' },
    { '  ' .. node.size, 'Number' },
    { node.summary ~= '' and '  ' .. node.summary or '', 'Comment' },
    { branch.inside and branch.children and '  (opened)' or '', 'Comment' },
  }
end

local function draw(tree)
  local lines, marks = {}, {}
  tree.rows = {}
  local function add(row, level, parts)
    local line = ('  '):rep(level)
    for _, part in ipairs(parts) do
      local from = #line
      line = line .. part[1]:gsub('%c', ' ')
      table.insert(marks, { #lines, from, { end_col = #line, hl_group = part[2] } })
    end
    table.insert(lines, line)
    table.insert(tree.rows, row)
  end
  local function visit(branch, level)
    add(branch, level, pieces(tree, branch))
    local children = branch.children or {}
    for index = 1, math.min(#children, branch.shown or 0) do
      visit(children[index], level + 1)
    end
    if #children > (branch.shown or 0) then
      add({ rest_of = branch }, level + 1, { { ('  %d more'):format(#children - branch.shown), 'Comment' } })
    end
  end
  for _, branch in ipairs(tree.top) do
    visit(branch, 0)
  end
  vim.bo[tree.buffer].modifiable = true
  vim.api.nvim_buf_set_lines(tree.buffer, 0, -1, false, lines)
  vim.bo[tree.buffer].modifiable = false
  vim.api.nvim_buf_clear_namespace(tree.buffer, colours, 0, -1)
  for _, mark in ipairs(marks) do
    vim.api.nvim_buf_set_extmark(tree.buffer, colours, unpack(mark))
  end
end

--- Each node gets a mark on its line, which finds it after a rename, and tells its module from the others.
local function learn(tree, graph)
  for _, node in ipairs(graph.nodes) do
    local line = vim.api.nvim_buf_get_lines(tree.source, node.line, node.line + 1, false)[1] or ''
    local known = tree.nodes[node.id]
    local options = { id = known and known.mark, end_col = #line, invalidate = true, strict = false }
    node.mark = vim.api.nvim_buf_set_extmark(tree.source, anchors, node.line, #line:match('^%s*'), options)
    tree.nodes[node.id] = node
  end
end

local function forget(tree)
  for _, node in pairs(vim.api.nvim_buf_is_loaded(tree.source) and tree.nodes or {}) do
    vim.api.nvim_buf_del_extmark(tree.source, anchors, node.mark)
  end
end

--- Asks for the row's node and its neighbours as they are now, since the text may have been edited.
local function fetch(tree, row, on_node)
  local node = tree.nodes[row.id]
  local near = node or tree.nodes[tree.top[1].id]
  local line, column, mark = unpack(vim.api.nvim_buf_get_extmark_by_id(tree.source, anchors, near.mark, { details = true }))
  local wanted = {
    uri = vim.uri_from_bufnr(tree.source),
    position = { line = line or 0, character = column or 0 },
    node = row.id,
    orAtPosition = node ~= nil and mark ~= nil and not mark.invalid,
    depth = 1,
  }
  server.execute('graph', wanted, tree.source, function(graph)
    if vim.api.nvim_buf_is_valid(tree.buffer) then
      learn(tree, graph)
      row.id = graph.focus
      draw(tree)
      on_node(tree.nodes[graph.focus])
    end
  end)
end

local function toggle(tree, row, inside)
  if row.rest_of then
    row.rest_of.shown = row.rest_of.shown + PAGE
    draw(tree)
  elseif row.id and row.children and (row.inside or false) == inside then
    row.children = nil
    draw(tree)
  elseif row.id and (inside or not row.focus) then
    fetch(tree, row, function(node)
      if inside and #node.roots == 0 then
        return server.say(node.name .. ' calls no computation.')
      end
      row.inside = inside
      expand(tree, row, inside and node.roots or node[row.way], inside and 'operands' or row.way, 1)
      draw(tree)
    end)
  end
end

local function jump(tree, row)
  if not row.id then
    return toggle(tree, row, false)
  end
  fetch(tree, row, function(node)
    if vim.fn.win_gotoid(vim.fn.bufwinid(tree.source)) == 0 then
      vim.cmd.sbuffer(tree.source)
    end
    vim.cmd(('normal! %dG^zv'):format(node.line + 1))
  end)
end

--- Fills the tree with what lies around the graph's focus, which is in the buffer `source`.
local function plant(tree, source, graph)
  tree.source, tree.nodes = source, {}
  learn(tree, graph)
  local focus = tree.nodes[graph.focus]
  tree.top = {
    { id = focus.id, way = 'operands', focus = true },
    expand(tree, { title = 'Producers' }, focus.operands, 'operands', OPEN_LEVELS),
    expand(tree, { title = 'Users' }, focus.users, 'users', OPEN_LEVELS),
  }
  draw(tree)
end

--- After a step from the buffer `left` to `position` in the current one, the trees of `left` turn to that place.
function M.follow(left, position)
  local source = vim.api.nvim_get_current_buf()
  local function turn(tree)
    local wanted = { uri = vim.uri_from_bufnr(source), position = position, depth = OPEN_LEVELS }
    server.execute('graph', wanted, source, function(graph)
      if trees[tree.buffer] and tree.stepped_to == source then
        forget(tree)
        plant(tree, source, graph)
      end
    end)
  end
  for _, tree in pairs(trees) do
    if (tree.stepped_to or tree.source) == left then
      tree.stepped_to = source
      server.when_attached(source, function()
        turn(tree)
      end)
    end
  end
end

function M.open(client, source)
  local place = server.place(client)
  server.execute('graph', vim.tbl_extend('error', place, { depth = OPEN_LEVELS }), source, function(graph)
    local tree = { buffer = vim.api.nvim_create_buf(false, true) }
    trees[tree.buffer] = tree
    plant(tree, source, graph)
    vim.api.nvim_open_win(tree.buffer, true, { split = 'below', style = 'minimal' })
    vim.bo.bufhidden, vim.bo.filetype, vim.wo[0][0].wrap = 'wipe', 'hlotree', false
    vim.wo[0][0].winbar = 'Enter: jump   o: expand or collapse   i: look inside   q: close'
    vim.api.nvim_create_autocmd('BufWipeout', {
      buffer = tree.buffer,
      callback = function()
        trees[tree.buffer] = nil
        forget(tree)
      end,
    })
    local function map(key, description, action, inside)
      vim.keymap.set('n', key, function()
        action(tree, tree.rows[vim.fn.line('.')], inside)
      end, { buffer = tree.buffer, desc = description })
    end
    map('<CR>', 'Jump to the instruction', jump)
    map('o', 'Expand or collapse', toggle, false)
    map('i', 'Look inside the fusion, loop or call', toggle, true)
    vim.keymap.set('n', 'q', '<Cmd>quit<CR>', { buffer = tree.buffer, desc = 'Close the tree' })
  end)
end

return M
