from molehunt.cli import main

main()
