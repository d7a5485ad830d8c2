from contextsite.cli import main

main()
