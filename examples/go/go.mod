module examples

go 1.26

require rushlight v0.0.0

replace rushlight => ../../build/share/rushlight/go
