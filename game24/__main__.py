from game24.cli import main

main()
