local abs = math.abs

local function solutions(size)
  local function safe(column, placed, distance)
    while placed do
      if placed[1] == column or abs(placed[1] - column) == distance then return false end
      placed, distance = placed[2], distance + 1
    end
    return true
  end
  local function extend(placed, row)
    if row == size then return 1 end
    local count = 0
    for column = 0, size - 1 do
      if safe(column, placed, 1) then count = count + extend({column, placed}, row + 1) end
    end
    return count
  end
  return extend(nil, 0)
end

io.write(solutions(12))
