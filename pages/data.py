from cutline.dashboard import shell

shell.enter()
