greeting: first
broken: false
