install_data('hand.json', 'hand-lite.json', install_dir: manifest_dir)
