id INT, seq INT, qty INT
