from fourtop.cli import main

main()
