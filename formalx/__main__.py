from formalx.cli import main

main()
