from goalkeeper.cli.main import main

main()
