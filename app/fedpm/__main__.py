from fedpm.cli.main import main

main()
