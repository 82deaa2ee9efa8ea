"""Pages for reader studies: what each round shows, the plan of their size, and results across rounds and subgroups."""
