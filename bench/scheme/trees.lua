local function grow(depth)
  if depth == 0 then return {false, false} end
  return {grow(depth - 1), grow(depth - 1)}
end

local function size(tree)
  if tree[1] then return 1 + size(tree[1]) + size(tree[2]) end
  return 1
end

local kept, sum = grow(20), 0
for _ = 1, 300 do sum = sum + size(grow(15)) end
io.write(sum + size(kept))
