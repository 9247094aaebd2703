module rushlight

go 1.26
