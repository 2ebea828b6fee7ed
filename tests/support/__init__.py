"""What tests share with each other, with their child processes and with the benchmarks."""
