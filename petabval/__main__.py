from petabval.cli import main

raise SystemExit(main())
