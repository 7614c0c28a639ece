local function count_primes(limit)
  local crossed, count = {}, 0
  for index = 1, limit do crossed[index] = false end
  for candidate = 2, limit - 1 do
    if not crossed[candidate] then
      for multiple = candidate * candidate, limit - 1, candidate do crossed[multiple] = true end
      count = count + 1
    end
  end
  return count
end

local sum = 0
for _ = 1, 1000 do sum = sum + count_primes(50000) end
io.write(sum)
