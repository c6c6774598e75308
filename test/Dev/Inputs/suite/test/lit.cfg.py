import lit.formats

config.name = "suite"
config.suffixes = [".txt"]
config.test_format = lit.formats.ShTest()
