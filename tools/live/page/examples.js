// The scripts that the editor starts from.

export const examples = {
  "Autocallable": `# A quarterly coupon. The note ends early if every
# share is back at its first level.
define performance = worst(spot / start_spot)
trigger touched when performance < 60% on daily

on quarterly:
    if performance >= 70% then pay 2.5 end
    if performance >= 100% then
        pay 100
        stop
    end
end

on expiry:
    pay 100 * (if touched then min(performance, 1) else 1)
end
`,
  "Range accrual": `# It earns on each day that the worst share is in range.
define performance = worst(spot / start_spot)
state days = 0

on daily:
    if performance > 80% and performance < 120% then
        days = days + 1
    end
end

on expiry:
    pay 100 + 12 * days / 252
end
`,
  "American put": `# A put on the worst share, to be used in any month.
define performance = worst(spot / start_spot)

holder may exercise on monthly for 100 * max(1 - performance, 0)
`,
};
