local function escapes(x, y)
  local re, im = 0.0, 0.0
  for _ = 1, 200 do
    if re * re + im * im > 4.0 then return true end
    re, im = re * re - im * im + x, 2.0 * re * im + y
  end
  return false
end

local size, count = 1000, 0
for row = 0, size - 1 do
  for column = 0, size - 1 do
    if not escapes(3.0 * column / size - 2.0, 2.0 * row / size - 1.0) then count = count + 1 end
  end
end
io.write(count)
