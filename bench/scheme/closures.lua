local function adder(amount) return function(number) return number + amount end end
local function compose(first, second) return function(number) return second(first(number)) end end

local sum = 0
for i = 0, 10000000 - 1 do sum = compose(adder(i), adder(3))(sum) % 1000003 end
io.write(sum)
