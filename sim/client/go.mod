module github.com/odhsim/odhsim/sim/client

go 1.21
