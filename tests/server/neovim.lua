-- Edits the open model.py without saving it, and prints what Neovim then knows, as JSON.
local function wait(condition)
  assert(vim.wait(60000, condition, 20), "timed out")
end

local function find(code)
  return vim.iter(vim.diagnostic.get()):find(function(each) return each.code == code end)
end

local function scenario()
  local seen = {}
  wait(function() return #vim.lsp.get_clients({ bufnr = 0 }) > 0 end)

  vim.cmd("%s/784/785/")
  wait(function() return find("CKP202") end)
  local mismatch = find("CKP202")
  seen.error = { vim.fs.basename(vim.api.nvim_buf_get_name(mismatch.bufnr)), mismatch.lnum }

  vim.fn.search("get_variable")
  local at = vim.lsp.util.make_position_params(0, "utf-8")
  seen.hover = vim.lsp.buf_request_sync(0, "textDocument/hover", at, 60000)[1].result.contents.value

  vim.cmd("%s/785/784/")
  wait(function() return not find("CKP202") end)

  vim.cmd.edit("unnamed.py")
  wait(function() return find("CKP101") and #vim.lsp.get_clients({ bufnr = 0 }) > 0 end)
  vim.fn.search("Variable")
  vim.lsp.buf.code_action({ apply = true, filter = function(each) return each.isPreferred end })
  wait(function() return not find("CKP101") end)
  seen.fixed = vim.api.nvim_get_current_line()
  return seen
end

local ok, result = pcall(scenario)
io.stdout:write(vim.json.encode(result))
vim.cmd(ok and "qall!" or "cquit")
