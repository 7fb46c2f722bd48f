module conan

go 1.19
